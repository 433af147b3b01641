-- The record of each version that was asked for, and questions for the leader.

-- +goose Up

-- The columns that findings have too mean the same, so that one query pages through either.
CREATE TABLE rollouts (
    installation TEXT NOT NULL,
    id           TEXT NOT NULL,
    -- When it started. Never updated: cursors rely on it.
    since        BIGINT NOT NULL,
    -- The outcome.
    state        TEXT NOT NULL,
    finished_at  BIGINT,
    incident     TEXT NOT NULL,
    is_release   BOOLEAN NOT NULL,
    -- These two are in lower case.
    resource     TEXT NOT NULL,
    actor        TEXT NOT NULL,
    body         TEXT NOT NULL,
    PRIMARY KEY (installation, id)
);
CREATE INDEX rollouts_by_time     ON rollouts (installation, since, id);
CREATE INDEX rollouts_by_state    ON rollouts (installation, state, since, id, is_release, resource);
CREATE INDEX rollouts_by_actor    ON rollouts (installation, actor, since, id, state, resource);
CREATE INDEX rollouts_by_resource ON rollouts (installation, resource, since, id, state, actor);
CREATE INDEX rollouts_by_end      ON rollouts (installation, finished_at);

-- A rollout's record as it was when its delivery was queued.
ALTER TABLE outbox ADD COLUMN body TEXT;

-- What another replica asks of the leader, who alone has the engine. A row lives for seconds.
CREATE TABLE questions (
    installation TEXT NOT NULL,
    id           TEXT NOT NULL,
    asked_at     BIGINT NOT NULL,
    question     TEXT NOT NULL,
    answer       TEXT,
    PRIMARY KEY (installation, id)
);
