package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"time"
)

const (
	maxQuestions = 1000
	// questionLifetime is longer than anyone waits for an answer, and than replicas' clocks differ.
	questionLifetime = time.Minute
)

// Question is something that only an installation's leader knows the answer to.
type Question struct {
	// Installation is empty for the store's own.
	Installation, ID, Text string
}

// Ask leaves a question for a leader, and returns it with its id. An unknown installation is [model.ErrInvalid].
func (s *Store) Ask(ctx context.Context, q Question) (Question, error) {
	q.ID = rand.Text()
	// It skips the installation's lock, which a busy leader could hold for long.
	return q, s.transact(ctx, s.db.writer, nil, "ask the leader", func(t *txn) error {
		names, err := t.inView(q.Installation)
		if err != nil {
			return err
		}
		t = t.as(names[0])
		if _, err := t.exec(`DELETE FROM questions WHERE installation = $1 AND asked_at < $2`, s.oldestQuestion()); err != nil {
			return err
		}
		added, err := t.exec(`INSERT INTO questions (installation, id, asked_at, question)
			SELECT $1, $2, $3, $4 WHERE (SELECT count(*) FROM questions WHERE installation = $1) < $5`, q.ID, s.now().UnixMicro(), q.Text, maxQuestions)
		if err == nil && added == 0 {
			return errors.New("too many questions are waiting")
		}
		return err
	})
}

func (s *Store) oldestQuestion() int64 { return s.now().Add(-questionLifetime).UnixMicro() }

// Questions returns those that wait for this installation's leader.
func (s *Store) Questions(ctx context.Context) ([]Question, error) {
	return list(ctx, s, "list questions", func(rows *sql.Rows, q *Question) error { return rows.Scan(&q.ID, &q.Text) },
		`SELECT id, question FROM questions WHERE installation = $1 AND answer IS NULL AND asked_at >= $2`, s.oldestQuestion())
}

// SaveAnswer answers one of the [Store.Questions].
func (s *Store) SaveAnswer(ctx context.Context, q Question, answer []byte) error {
	return s.writeOne(ctx, "answer a question", `UPDATE questions SET answer = $3 WHERE installation = $1 AND id = $2`, q.ID, string(answer))
}

// Answer returns nil until the leader has answered.
func (s *Store) Answer(ctx context.Context, q Question) (answer []byte, err error) {
	err = s.readOne(ctx, "read an answer", []any{&answer}, `SELECT answer FROM questions WHERE `+scope(s.wide)+` AND id = $2`, q.ID)
	return answer, err
}
