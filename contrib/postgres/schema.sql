-- Format 1. Open runs this if hooks_format is missing. A migration tool may run it instead.

CREATE TABLE IF NOT EXISTS hooks_store (
    tenant   text COLLATE "C" NOT NULL,
    key      text COLLATE "C" NOT NULL,
    value    bytea NOT NULL,
    write_id bigint NOT NULL DEFAULT 0, -- random, so that a writer can recognize its own change
    PRIMARY KEY (tenant, key)
);

CREATE TABLE IF NOT EXISTS hooks_format (
    version integer PRIMARY KEY
);

INSERT INTO hooks_format SELECT 1 WHERE NOT EXISTS (SELECT FROM hooks_format);
