-- What the replicas and installations that share a database tell each other.

-- +goose Up

CREATE TABLE leases (
    installation TEXT NOT NULL PRIMARY KEY,
    holder       TEXT NOT NULL,
    -- New for each term, and checked in each of the leader's writes.
    token        TEXT NOT NULL,
    -- By the database's clock.
    expires_at   BIGINT NOT NULL
);

-- Deployment reports that the leader has yet to read.
CREATE TABLE inbox (
    installation TEXT NOT NULL,
    seq          BIGINT NOT NULL,
    size         BIGINT NOT NULL,
    body         TEXT NOT NULL,
    PRIMARY KEY (installation, seq)
);

CREATE TABLE statuses (
    installation TEXT NOT NULL PRIMARY KEY,
    saved_at     BIGINT NOT NULL,
    body         TEXT NOT NULL
);

-- The key in Go's quoting, if it was too long or too odd to be the id.
ALTER TABLE memories ADD COLUMN quoted TEXT;

-- Those that share the database. The destinations are the leader's, as JSON,
-- so that a silence or acknowledgement made elsewhere can be queued for them.
CREATE TABLE installations (
    installation TEXT NOT NULL PRIMARY KEY,
    destinations TEXT NOT NULL
);
