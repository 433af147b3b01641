-- An index of the findings' text. Without pg_trgm, which not every server allows, a search is only slower.

UPDATE findings SET words = words || chr(10) || lower(id);

DO $$ BEGIN
    CREATE EXTENSION IF NOT EXISTS pg_trgm;
    EXECUTE format('CREATE INDEX findings_text ON findings USING gin (words %s.gin_trgm_ops)',
        (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_trgm'));
EXCEPTION WHEN OTHERS THEN NULL;
END $$;
