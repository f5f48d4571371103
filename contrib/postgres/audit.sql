-- The audit trail, format 1. Open runs this if hooks_audit_format is missing. A migration tool may
-- run it instead. It leaves the tables of schema.sql alone, so older releases can share the database.

-- One row for each tenant. A writer locks it until it commits, so a tenant's lines become
-- visible in the order of their numbers, and the numbers have no gaps.
CREATE TABLE IF NOT EXISTS hooks_audit_heads (
    tenant      text COLLATE "C" PRIMARY KEY,
    last_seq    bigint NOT NULL DEFAULT 0,
    last_hash   text NOT NULL DEFAULT encode(sha256(''), 'hex'),
    pruned_seq  bigint NOT NULL DEFAULT 0, -- the last line that retention has removed
    pruned_hash text NOT NULL DEFAULT encode(sha256(''), 'hex'),
    counted_seq bigint NOT NULL DEFAULT 0  -- the last line that the counts and the sessions include
);

CREATE TABLE IF NOT EXISTS hooks_audit (
    tenant      text COLLATE "C" NOT NULL,
    seq         bigint NOT NULL,
    written     timestamptz NOT NULL,      -- by the database's clock, for retention
    write_id    bigint NOT NULL,           -- random, so that a writer can recognize its own lines
    -- The columns from here on follow from the line, and serve to find it.
    time_ns     bigint NOT NULL,           -- since 1970
    group_id    bigint NOT NULL,
    handed_over boolean NOT NULL,
    class       text COLLATE "C" NOT NULL, -- the verdict of a call, or the type of another line
    session_id  text COLLATE "C" NOT NULL,
    call_id     text COLLATE "C" NOT NULL,
    line        text NOT NULL,             -- not jsonb, which would change the bytes and refuse \u0000
    PRIMARY KEY (tenant, seq)
);

CREATE INDEX IF NOT EXISTS hooks_audit_class ON hooks_audit (tenant, class, time_ns, seq) WHERE class <> 'end';
CREATE INDEX IF NOT EXISTS hooks_audit_group ON hooks_audit (tenant, group_id, class, time_ns, seq) WHERE class <> 'end';
CREATE INDEX IF NOT EXISTS hooks_audit_session ON hooks_audit (tenant, session_id, time_ns, seq) WHERE class <> 'end';
CREATE INDEX IF NOT EXISTS hooks_audit_call ON hooks_audit (tenant, call_id, session_id, seq);

-- The lines that have the same tool and the same hooks are a group. There are few groups, so a filter
-- on a tool or a hook finds its groups here, and then the newest lines of each in one index.
CREATE TABLE IF NOT EXISTS hooks_audit_groups (
    tenant text COLLATE "C" NOT NULL,
    id     bigint NOT NULL,
    name   text COLLATE "C" NOT NULL, -- of the tool
    tool   text COLLATE "C" NOT NULL, -- the same in lower case
    hooks  text[] COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant, id)
);

-- The number of calls in each quarter of an hour, three hours and day. An empty tool or hook stands for any.
CREATE TABLE IF NOT EXISTS hooks_audit_counts (
    tenant   text COLLATE "C" NOT NULL,
    tool     text COLLATE "C" NOT NULL,
    hook     text COLLATE "C" NOT NULL,
    step_ns  bigint NOT NULL,
    start_ns bigint NOT NULL,
    class    text COLLATE "C" NOT NULL,
    calls    bigint NOT NULL,
    PRIMARY KEY (tenant, tool, hook, step_ns, start_ns, class)
);

-- The number of calls in each session, and the time of the latest.
CREATE TABLE IF NOT EXISTS hooks_audit_sessions (
    tenant     text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    calls      bigint NOT NULL,
    time_ns    bigint NOT NULL,
    PRIMARY KEY (tenant, session_id)
);

-- The functions forbid sequential scans, as they keep plans that they may have made while the tables were small.

-- Adds the calls among some lines to the counts and the sessions, or with a sign of -1 takes them out.
CREATE OR REPLACE FUNCTION hooks_audit_count(of_tenant text, from_seq bigint, to_seq bigint, sign integer)
RETURNS void LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    INSERT INTO hooks_audit_counts AS c
    SELECT of_tenant, t.tool, h.hook, step, a.quarter - a.quarter % step, a.class, sign * sum(a.calls)
    FROM (SELECT group_id, class, time_ns - time_ns % 900000000000 AS quarter, count(*) AS calls
          FROM hooks_audit
          WHERE tenant = of_tenant AND seq BETWEEN from_seq AND to_seq
            AND array_position('{none,pass,allow,ask,deny}', class) IS NOT NULL
          GROUP BY 1, 2, 3) a
    JOIN hooks_audit_groups g ON g.tenant = of_tenant AND g.id = a.group_id,
    LATERAL (SELECT '' UNION SELECT g.tool) t (tool),
    unnest(array_append(g.hooks, '')) h (hook),
    unnest('{900000000000,10800000000000,86400000000000}'::bigint[]) step
    GROUP BY 2, 3, 4, 5, 6
    ON CONFLICT (tenant, tool, hook, step_ns, start_ns, class) DO UPDATE SET calls = c.calls + excluded.calls;

    INSERT INTO hooks_audit_sessions AS s
    SELECT of_tenant, session_id, sign * count(*), max(time_ns) FROM hooks_audit
    WHERE tenant = of_tenant AND seq BETWEEN from_seq AND to_seq
      AND array_position('{none,pass,allow,ask,deny}', class) IS NOT NULL
    GROUP BY session_id
    ON CONFLICT (tenant, session_id) DO UPDATE
    SET calls = s.calls + excluded.calls, time_ns = greatest(s.time_ns, excluded.time_ns);
END $$;

-- Chains lines to a tenant's trail. It is one statement, so the lock is never held while the network is waited for.
CREATE OR REPLACE FUNCTION hooks_audit_append(
    of_tenant text, this_write bigint, sent_before boolean,
    times bigint[], group_ids bigint[], names text[], tools text[], hook_lists text[], handovers boolean[],
    classes text[], session_ids text[], call_ids text[], objects text[]
) RETURNS void LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
    head    hooks_audit_heads;
    given   record;
    earlier record;
    chained text;
BEGIN
    INSERT INTO hooks_audit_heads (tenant) VALUES (of_tenant) ON CONFLICT DO NOTHING;
    SELECT * INTO head FROM hooks_audit_heads WHERE tenant = of_tenant FOR UPDATE;
    IF sent_before THEN -- and the answer was lost
        PERFORM FROM hooks_audit
        WHERE tenant = of_tenant AND call_id = call_ids[1] AND session_id = session_ids[1] AND write_id = this_write;
        IF FOUND THEN
            RETURN;
        END IF;
    END IF;

    INSERT INTO hooks_audit_groups
    SELECT DISTINCT of_tenant, g.id, g.name, g.tool, string_to_array(g.hooks, E'\n')
    FROM unnest(group_ids, names, tools, hook_lists) g (id, name, tool, hooks)
    ON CONFLICT DO NOTHING;

    FOR given IN
        SELECT * FROM unnest(times, group_ids, handovers, classes, session_ids, call_ids, objects)
            AS l (time_ns, group_id, handed_over, class, session_id, call_id, object)
    LOOP
        IF given.class = 'end' THEN
            SELECT seq, handed_over INTO earlier FROM hooks_audit
            WHERE tenant = of_tenant AND call_id = given.call_id AND session_id = given.session_id
              AND array_position('{end,none,pass,allow,ask,deny}', class) IS NOT NULL
            ORDER BY seq DESC LIMIT 1;
            IF earlier.handed_over THEN -- the tool ran, so a person said yes in the agent's prompt
                PERFORM hooks_audit_count(of_tenant, earlier.seq, least(earlier.seq, head.counted_seq), -1);
                UPDATE hooks_audit SET class = 'allow' WHERE tenant = of_tenant AND seq = earlier.seq;
                PERFORM hooks_audit_count(of_tenant, earlier.seq, least(earlier.seq, head.counted_seq), 1);
            END IF;
        END IF;
        chained := left(given.object, -1) || ',"prev":"' || head.last_hash || '"}';
        head.last_seq := head.last_seq + 1;
        head.last_hash := encode(sha256(convert_to(chained || E'\n', 'UTF8')), 'hex');
        INSERT INTO hooks_audit VALUES (of_tenant, head.last_seq, clock_timestamp(), this_write, given.time_ns,
            given.group_id, given.handed_over, given.class, given.session_id, given.call_id, chained);
    END LOOP;

    IF head.last_seq - head.counted_seq >= 256 THEN -- many calls then share the cost
        PERFORM hooks_audit_count(of_tenant, head.counted_seq + 1, head.last_seq, 1);
        head.counted_seq := head.last_seq;
    END IF;
    UPDATE hooks_audit_heads SET last_seq = head.last_seq, last_hash = head.last_hash, counted_seq = head.counted_seq
    WHERE tenant = of_tenant;
END $$;

-- Removes at most so many of a tenant's oldest lines, if they were written before a time, and returns how many.
CREATE OR REPLACE FUNCTION hooks_audit_prune(of_tenant text, cutoff timestamptz, most integer)
RETURNS bigint LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE
    head hooks_audit_heads;
    upto bigint;
BEGIN
    SELECT * INTO head FROM hooks_audit_heads WHERE tenant = of_tenant FOR UPDATE;
    SELECT coalesce(min(seq) FILTER (WHERE written >= cutoff) - 1, max(seq)) INTO upto
    FROM hooks_audit WHERE tenant = of_tenant AND seq BETWEEN head.pruned_seq + 1 AND head.pruned_seq + most;
    IF upto IS NULL OR upto <= head.pruned_seq THEN
        RETURN 0;
    END IF;

    PERFORM hooks_audit_count(of_tenant, head.pruned_seq + 1, least(upto, head.counted_seq), -1);
    UPDATE hooks_audit_heads h
    SET pruned_seq = upto, counted_seq = greatest(counted_seq, upto),
        pruned_hash = encode(sha256(convert_to(a.line || E'\n', 'UTF8')), 'hex')
    FROM hooks_audit a WHERE h.tenant = of_tenant AND a.tenant = of_tenant AND a.seq = upto;
    DELETE FROM hooks_audit WHERE tenant = of_tenant AND seq BETWEEN head.pruned_seq + 1 AND upto;

    IF upto - head.pruned_seq < most THEN -- that was the last of them
        DELETE FROM hooks_audit_counts WHERE tenant = of_tenant AND calls = 0;
        DELETE FROM hooks_audit_sessions WHERE tenant = of_tenant AND calls = 0;
        DELETE FROM hooks_audit_groups g WHERE tenant = of_tenant AND NOT EXISTS (
            SELECT FROM hooks_audit a WHERE a.tenant = of_tenant AND a.group_id = g.id AND a.class <> 'end' OFFSET 0);
    END IF;
    RETURN upto - head.pruned_seq;
END $$;

CREATE TABLE IF NOT EXISTS hooks_audit_format (
    version integer PRIMARY KEY
);

INSERT INTO hooks_audit_format SELECT 1 WHERE NOT EXISTS (SELECT FROM hooks_audit_format);
