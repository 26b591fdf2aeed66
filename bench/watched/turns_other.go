//go:build !unix

package main

import (
	"errors"
	"time"
)

func takeTurns(_, _ errand) (times [2]time.Duration, err error) {
	return times, errors.New("this measurement stops and continues processes, which needs Unix")
}
