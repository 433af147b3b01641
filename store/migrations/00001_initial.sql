-- Only SQL that SQLite and PostgreSQL share. Times are microseconds since 1970.
-- A body is the model's JSON; the columns beside it exist to be searched.

-- +goose Up

-- One row, which numbers history and the outbox for all installations. Writers
-- hold it until they commit, so numbers become visible in order and a reader
-- can resume after the last one that it saw.
CREATE TABLE counter (
    latest BIGINT NOT NULL
);
INSERT INTO counter (latest) VALUES (0);

CREATE TABLE findings (
    installation TEXT NOT NULL,
    id           TEXT NOT NULL,
    -- Never updated: cursors rely on it.
    since        BIGINT NOT NULL,
    incident     TEXT NOT NULL,
    caused_by    TEXT NOT NULL,
    detector     TEXT NOT NULL,
    state        TEXT NOT NULL,
    severity     INTEGER NOT NULL,
    fired_at     BIGINT,
    resolved_at  BIGINT,
    -- These three are in lower case.
    resource     TEXT NOT NULL,
    actor        TEXT NOT NULL,
    words        TEXT NOT NULL,
    body         TEXT NOT NULL,
    PRIMARY KEY (installation, id)
);
CREATE INDEX findings_by_time     ON findings (installation, since, id);
CREATE INDEX findings_by_state    ON findings (installation, state, since, id);
CREATE INDEX findings_by_detector ON findings (installation, detector, since, id);
CREATE INDEX findings_by_severity ON findings (installation, severity, since, id);
CREATE INDEX findings_by_actor    ON findings (installation, actor, since, id);
CREATE INDEX findings_by_resource ON findings (installation, resource, since, id);
CREATE INDEX findings_by_incident ON findings (installation, incident, since, id);
CREATE INDEX findings_by_cause    ON findings (installation, caused_by, since, id);
CREATE INDEX findings_by_firing   ON findings (installation, fired_at, severity);
CREATE INDEX findings_by_end      ON findings (installation, resolved_at);

CREATE TABLE history (
    installation TEXT NOT NULL,
    id           TEXT NOT NULL,
    seq          BIGINT NOT NULL UNIQUE,
    finding      TEXT NOT NULL,
    body         TEXT NOT NULL,
    PRIMARY KEY (installation, id)
);
CREATE INDEX history_by_finding ON history (installation, finding, seq);
CREATE INDEX history_in_order   ON history (installation, seq);

CREATE TABLE incidents (
    installation TEXT NOT NULL,
    id           TEXT NOT NULL,
    root         TEXT NOT NULL,
    -- Whether it has ever been worse than info.
    alerted      BOOLEAN NOT NULL,
    severity     INTEGER NOT NULL,
    opened_at    BIGINT NOT NULL,
    -- When it was first stored, or last recurred or got worse.
    raised_at    BIGINT NOT NULL,
    -- The acknowledgement's JSON.
    taken        TEXT,
    resolved_at  BIGINT,
    body         TEXT NOT NULL,
    PRIMARY KEY (installation, id)
);
CREATE INDEX incidents_by_root ON incidents (installation, root);
CREATE INDEX incidents_by_end  ON incidents (installation, resolved_at);

CREATE TABLE changes (
    installation TEXT NOT NULL,
    id           TEXT NOT NULL,
    -- These two are in lower case.
    owner        TEXT NOT NULL,
    resource     TEXT NOT NULL,
    happened_at  BIGINT NOT NULL,
    body         TEXT NOT NULL,
    PRIMARY KEY (installation, id)
);
CREATE INDEX changes_by_time     ON changes (installation, happened_at, id);
CREATE INDEX changes_by_owner    ON changes (installation, owner, id);
CREATE INDEX changes_by_resource ON changes (installation, resource, id);

CREATE TABLE memories (
    installation TEXT NOT NULL,
    id           TEXT NOT NULL,
    body         TEXT NOT NULL,
    PRIMARY KEY (installation, id)
);

CREATE TABLE rejects (
    installation TEXT NOT NULL,
    place        TEXT NOT NULL,
    seq          BIGINT NOT NULL,
    reason       TEXT NOT NULL,
    seen_at      BIGINT NOT NULL,
    PRIMARY KEY (installation, place)
);

CREATE TABLE checkpoints (
    installation  TEXT NOT NULL,
    source        TEXT NOT NULL,
    partition_id  TEXT NOT NULL,
    stream_offset TEXT NOT NULL,
    seq           BIGINT NOT NULL,
    -- RFC 3339, because it is compared for equality with the hub's own.
    epoch         TEXT NOT NULL,
    PRIMARY KEY (installation, source, partition_id)
);

-- The subject is a transition's id for machines, and an incident's for people.
CREATE TABLE outbox (
    installation TEXT NOT NULL,
    destination  TEXT NOT NULL,
    audience     TEXT NOT NULL,
    subject      TEXT NOT NULL,
    seq          BIGINT NOT NULL,
    revision     BIGINT NOT NULL,
    queued_at    BIGINT NOT NULL,
    PRIMARY KEY (installation, audience, subject, destination)
);
CREATE INDEX outbox_in_order ON outbox (installation, destination, audience, seq, queued_at);

CREATE TABLE receipts (
    installation TEXT NOT NULL,
    incident     TEXT NOT NULL,
    destination  TEXT NOT NULL,
    told_at      BIGINT NOT NULL,
    body         TEXT NOT NULL,
    PRIMARY KEY (installation, incident, destination)
);

CREATE TABLE silences (
    installation TEXT NOT NULL,
    id           TEXT NOT NULL,
    starts_at    BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL,
    -- The start or expiry whose deliveries are still to be queued.
    due_at       BIGINT,
    body         TEXT NOT NULL,
    PRIMARY KEY (installation, id)
);
CREATE INDEX silences_by_end ON silences (installation, expires_at);
CREATE INDEX silences_by_due ON silences (installation, due_at);

CREATE TABLE storms (
    installation TEXT NOT NULL,
    id           TEXT NOT NULL,
    destination  TEXT NOT NULL,
    began_at     BIGINT NOT NULL,
    ended_at     BIGINT,
    body         TEXT NOT NULL,
    PRIMARY KEY (installation, id)
);

-- The latest run of each scheduled job that must not be repeated.
CREATE TABLE runs (
    installation TEXT NOT NULL,
    job          TEXT NOT NULL,
    ran_at       BIGINT NOT NULL,
    PRIMARY KEY (installation, job)
);
