-- With the other filters' columns in these two, a page reads only its own rows.

-- +goose Up

DROP INDEX findings_by_resource;
CREATE INDEX findings_by_resource ON findings (installation, resource, since, id, detector, severity, state);
DROP INDEX findings_by_actor;
CREATE INDEX findings_by_actor ON findings (installation, actor, since, id, detector, severity, state);
