package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Backup copies a SQLite store as it is at one moment, while a daemon may be
// writing to it. The copy is one file that only its owner can read. It appears
// whole or not at all, and never replaces a file: that is [fs.ErrExist].
func Backup(ctx context.Context, from, to string) error {
	if err := backup(ctx, from, to); err != nil {
		return fmt.Errorf("back up %s: %w", Describe(from), err)
	}
	return nil
}

func backup(ctx context.Context, from, to string) error {
	if isPostgres(from) {
		return errors.New("it is a PostgreSQL database: use pg_dump")
	}
	source, err := backupSource(ctx, from)
	if err != nil {
		return err
	}
	if err := checkAbsent(to); err != nil {
		return err
	}
	if to, err = filepath.Abs(to); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(to), "."+filepath.Base(to)+".partial-*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name() + "-journal")
	defer os.Remove(partial.Name())
	defer partial.Close()
	pool, err := connect(source, 1)
	if err != nil {
		return err
	}
	defer pool.Close()
	if _, err := pool.ExecContext(ctx, `VACUUM INTO $1`, partial.Name()); err != nil {
		return err
	}
	if err := errors.Join(partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return publish(partial.Name(), to)
}

// backupSource returns the name by which to read a store without changing it.
func backupSource(ctx context.Context, path string) (string, error) {
	if err := CheckPath(path); err != nil {
		return "", err
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil {
		return "", err
	} else if info.IsDir() || info.Size() == 0 {
		return "", errors.New("it is not a store")
	}
	name := fileURI(path, readOnly)
	// A copy needs no knowledge of the schema.
	if err := checkVersion(ctx, name); err != nil && !errors.Is(err, ErrNewer) {
		return "", err
	}
	return name, nil
}

func checkAbsent(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w", path, fs.ErrExist)
	}
	return nil
}

// publish prefers a link, which unlike a rename fails if the name has been taken meanwhile.
func publish(partial, to string) error {
	if os.Link(partial, to) == nil {
		return nil
	}
	// Some network file systems have no links.
	if err := checkAbsent(to); err != nil {
		return err
	}
	return os.Rename(partial, to)
}
