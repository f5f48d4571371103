package admin_test

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/hooks/hooks"
	"github.com/hooks/hooks/admin"
)

func Example() {
	reg, err := hooks.New()
	if err != nil {
		log.Fatal(err)
	}

	// The host's own sessions say who is who.
	sessions := map[string]admin.User{"f3a9": {Name: "ops@example.com", Rights: []admin.Right{admin.RightAnswer}}}
	page, err := admin.New(reg, func(r *http.Request) (admin.User, error) {
		if cookie, err := r.Cookie("session"); err == nil {
			if user, ok := sessions[cookie.Value]; ok {
				return user, nil
			}
		}
		return admin.User{}, errors.New("sign in first")
	})
	if err != nil {
		log.Fatal(err)
	}
	defer reg.Close()
	mux := http.NewServeMux()
	mux.Handle("/ops/hooks/", page)

	for _, cookie := range []string{"", "session=f3a9"} {
		w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/ops/hooks/api/state", nil)
		r.Header.Set("Cookie", cookie)
		mux.ServeHTTP(w, r)
		fmt.Print(w.Code, " ", w.Body)
	}
	// Output:
	// 401 {"error":"sign in first"}
	// 200 {"user":"ops@example.com","can_change":false,"rights":["answer"],"approvals":false,"audit":false,"waiting":0}
}
