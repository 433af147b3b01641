-- An acknowledgement says what it stands for, and stays with the findings that it was made on.

-- +goose Up

-- A JSON list of claims, oldest first. It replaces the column taken.
ALTER TABLE incidents ADD COLUMN claims TEXT;
-- The worst severity since the incident last opened.
ALTER TABLE incidents ADD COLUMN peak INTEGER NOT NULL DEFAULT 0;
-- A JSON list, oldest first.
ALTER TABLE findings ADD COLUMN acknowledgements TEXT;

UPDATE incidents SET peak = severity WHERE resolved_at IS NULL;

-- The resources of these claims are those of the findings below, and are filled in when they are read.
UPDATE incidents SET claims = '[{"acknowledgement":' || taken || ',"coverage":{"severity":"' ||
    CASE severity WHEN 3 THEN 'critical' WHEN 2 THEN 'warning' ELSE 'info' END || '"}}]'
WHERE taken IS NOT NULL;

-- What had resolved before the incident last recurred or got worse was not acknowledged by this.
UPDATE findings SET acknowledgements = '[' || i.taken || ']' FROM incidents i
WHERE i.installation = findings.installation AND i.id = findings.incident AND i.taken IS NOT NULL
    AND (findings.resolved_at IS NULL OR findings.resolved_at > i.raised_at);

-- A silence of an incident is saved again at the next start, which records what it covers.
UPDATE silences SET due_at = starts_at WHERE due_at IS NOT NULL AND body LIKE '%"incident":%';
