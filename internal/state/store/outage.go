package store

import "errors"

// An outage is the failure of a store that the host supplied. Its text may name
// servers and accounts.
type outage struct{ error }

func (o outage) Unwrap() error { return o.error }

// failure marks an error of s. Those of files name only the user's own paths.
func failure(s Store, err error) error {
	if _, isFiles := s.(*Files); err == nil || isFiles {
		return err
	}
	return outage{err}
}

// IsOutage reports whether err comes from the failure of a store that the host supplied.
func IsOutage(err error) bool {
	_, ok := errors.AsType[outage](err)
	return ok
}

// Conceal returns err with a text that the model may see. Only what a store has
// said of its own failure is left out.
func Conceal(err error) error {
	if IsOutage(err) {
		return concealed{err}
	}
	return err
}

type concealed struct{ cause error }

func (concealed) Error() string {
	return "the store of the hooks has failed or cannot be reached; the operator's log says why"
}

func (c concealed) Unwrap() error { return c.cause }
