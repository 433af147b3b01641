package store

import (
	"errors"
	"regexp"
	"strings"
)

// isPostgres reports whether an [Options.Path] names a PostgreSQL database.
func isPostgres(path string) bool {
	return strings.HasPrefix(path, "postgres://") || strings.HasPrefix(path, "postgresql://")
}

// CheckPath says what is wrong with the form of an [Options.Path], without repeating any of it.
func CheckPath(path string) error {
	_, err := describe(path)
	return err
}

// Describe returns an [Options.Path] fit for a log: a URL loses its user, password and parameters.
func Describe(path string) string {
	description, err := describe(path)
	if err != nil {
		return "(not shown)"
	}
	return description
}

func describe(path string) (string, error) {
	scheme, rest, isURL := strings.Cut(path, "://")
	switch {
	case path == "":
		return "", errors.New("no path given")
	case !isURL && !strings.Contains(path, "password=") && !strings.HasPrefix(path, "postgres:") && !strings.HasPrefix(path, "postgresql:"):
		return path, nil
	case !isPostgres(path):
		return "", errors.New("must be the path of a SQLite file, or a postgres:// URL")
	}
	if credentials, place, ok := strings.Cut(rest, "@"); ok {
		// Otherwise a part of the password could pass for the host or the database, which errors name.
		if strings.ContainsAny(credentials, "/?#") || strings.Contains(place, "@") {
			return "", errors.New("in the URL's user, password and parameters, write @ as %40, / as %2F, ? as %3F and # as %23")
		}
		rest = place
	}
	place, _, _ := strings.Cut(rest, "?")
	if strings.Contains(place, "password=") {
		return "", errors.New("the URL's parameters must follow a ?")
	}
	// A URL that lacks its host has the password where the port should be.
	hosts, _, _ := strings.Cut(place, "/")
	if !regexp.MustCompile(`^((\[[^\]]*\]|[^:,]*)(:\d*)?(,|$))*$`).MatchString(hosts) {
		return "", errors.New("the URL's port is not a number")
	}
	return scheme + "://" + place, nil
}
