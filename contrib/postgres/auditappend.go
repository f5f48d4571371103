package postgres

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hooks/hooks"
)

// A write is full at so many lines, or past so many bytes.
const (
	maxWriteLines = 500
	maxWriteBytes = 4 << 20
)

// A pendingLine waits for a write.
type pendingLine struct {
	auditIndex
	object string
	since  time.Time
	done   chan error // it has room for the one answer
}

// An auditQueue holds the lines that wait while their tenant's last write is under way.
// A tenant has a goroutine only while it has lines. The zero value is empty.
type auditQueue struct {
	running sync.WaitGroup // the writers, and retention

	mu      sync.Mutex                // guards the fields below
	waiting map[string][]*pendingLine // has a key for each tenant that has a writer
	closed  bool
}

// Append adds a line, with the name of the tenant. The lines of a process that wait at
// the same time share one write. If ctx ends first, the line may still be written.
func (t *AuditTrail) Append(ctx context.Context, e hooks.AuditEntry) error {
	e.Tenant = t.tenant
	object, err := e.Line()
	if err != nil {
		return t.explain(err)
	}
	if len(object) > maxValue {
		return t.explain(fmt.Errorf("%w: the line has %d bytes, and the limit is %d",
			fs.ErrInvalid, len(object), maxValue))
	}
	line := &pendingLine{auditIndex: indexOf(&e), object: object, since: time.Now(), done: make(chan error, 1)}
	if !t.db.audit.push(t, line) {
		return t.explain(errClosed)
	}
	select {
	case err := <-line.done:
		return err
	case <-ctx.Done():
		return t.explain(context.Cause(ctx))
	}
}

// push reports whether it took the line.
func (q *auditQueue) push(t *AuditTrail, line *pendingLine) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return false
	}
	if q.waiting == nil {
		q.waiting = map[string][]*pendingLine{}
	}
	lines, hasWriter := q.waiting[t.tenant]
	q.waiting[t.tenant] = append(lines, line)
	if !hasWriter {
		q.running.Go(t.writeAll)
	}
	return true
}

// pop returns the lines for a tenant's next write. If there are none, its writer must end.
func (q *auditQueue) pop(tenant string) []*pendingLine {
	q.mu.Lock()
	defer q.mu.Unlock()
	lines := q.waiting[tenant]
	if len(lines) == 0 {
		delete(q.waiting, tenant)
		return nil
	}
	n, size := 0, 0
	for n < min(len(lines), maxWriteLines) && size < maxWriteBytes {
		size += len(lines[n].object)
		n++
	}
	q.waiting[tenant] = lines[n:]
	return lines[:n]
}

// close refuses new lines, and waits until each of the others has its answer.
func (q *auditQueue) close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.running.Wait()
}

func (t *AuditTrail) writeAll() {
	var err error
	for lines := t.db.audit.pop(t.tenant); lines != nil; lines = t.db.audit.pop(t.tenant) {
		// In an outage each write takes the whole timeout, and a long queue would multiply that.
		if err == nil || time.Since(lines[len(lines)-1].since) < t.db.timeout {
			err = t.write(lines)
		}
		for _, line := range lines {
			line.done <- err
		}
	}
}

// write belongs to no caller, so none can end it for the others. The database knows it
// by its id if it is sent again.
func (t *AuditTrail) write(lines []*pendingLine) error {
	args := pgx.NamedArgs{
		"tenant":    t.tenant,
		"id":        rand.Int64(),
		"again":     false,
		"times":     column(lines, func(l *pendingLine) int64 { return l.time }),
		"groups":    column(lines, func(l *pendingLine) int64 { return l.group }),
		"names":     column(lines, func(l *pendingLine) string { return l.name }),
		"tools":     column(lines, func(l *pendingLine) string { return l.tool }),
		"hooks":     column(lines, func(l *pendingLine) string { return l.hooks }),
		"handovers": column(lines, func(l *pendingLine) bool { return l.handedOver }),
		"classes":   column(lines, func(l *pendingLine) string { return l.class }),
		"sessions":  column(lines, func(l *pendingLine) string { return l.sessionID }),
		"calls":     column(lines, func(l *pendingLine) string { return l.callID }),
		"objects":   column(lines, func(l *pendingLine) string { return l.object }),
	}
	return t.try(context.Background(), func(ctx context.Context, conn connection) error {
		_, err := conn.Exec(ctx, `SELECT hooks_audit_append(@tenant, @id, @again, @times, @groups, @names, @tools,
			@hooks, @handovers, @classes, @sessions, @calls, @objects)`, args)
		args["again"] = true
		return err
	})
}

// column returns one field of each row, to be sent as an array.
func column[Row, Field any](rows []Row, field func(Row) Field) []Field {
	values := make([]Field, len(rows))
	for i, row := range rows {
		values[i] = field(row)
	}
	return values
}
