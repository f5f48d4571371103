// Command host is a small service that calls others. Its build tags add what is to be weighed.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"
)

func main() {
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		if res, err := http.Head(os.Args[2]); err == nil {
			_ = json.NewEncoder(w).Encode(res.Header)
		}
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
