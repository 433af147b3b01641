-- An index of the findings' text. PostgreSQL has its own form of this, in postgres/.

-- +goose Up

UPDATE findings SET words = words || char(10) || lower(id);

-- It only finds candidates by their trigrams, so it keeps neither the text nor positions.
-- It relies on the rowids of findings, which VACUUM keeps because that table has indexes.
CREATE VIRTUAL TABLE findings_text USING fts5(words, content = findings, tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0);
INSERT INTO findings_text (findings_text) VALUES ('rebuild');

-- +goose StatementBegin
CREATE TRIGGER findings_text_insert AFTER INSERT ON findings BEGIN
    INSERT INTO findings_text (rowid, words) VALUES (new.rowid, new.words);
END;
CREATE TRIGGER findings_text_delete AFTER DELETE ON findings BEGIN
    INSERT INTO findings_text (findings_text, rowid, words) VALUES ('delete', old.rowid, old.words);
END;
CREATE TRIGGER findings_text_update AFTER UPDATE OF words ON findings WHEN new.words <> old.words BEGIN
    INSERT INTO findings_text (findings_text, rowid, words) VALUES ('delete', old.rowid, old.words);
    INSERT INTO findings_text (rowid, words) VALUES (new.rowid, new.words);
END;
-- +goose StatementEnd
