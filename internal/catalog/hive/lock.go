package hive

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/clickmill/clickmill/internal/catalog"
)

const (
	lockWait     = time.Minute
	lockInterval = 200 * time.Millisecond
)

// SwapTable implements catalog.Metastore. Iceberg's writers either lock the table or,
// with Hive 2.3.10 and 4, have the metastore compare the old pointer. This does both.
func (m *Metastore) SwapTable(ctx context.Context, old, next catalog.Table) (err error) {
	const exclusive, tableLevel, noTransaction = int32(3), int32(2), int32(6)
	host, _ := os.Hostname() // it only informs those who list the locks
	component := message{1: exclusive, 2: tableLevel, 3: m.database, 4: old.Name, 6: noTransaction}
	result, err := m.call(ctx, "lock", message{1: message{1: []message{component}, 3: user, 4: host, 5: m.agent}})
	if err != nil {
		return err
	}
	lock := field[message](result, 0)
	defer func() { err = cmp.Or(err, m.unlock(ctx, field[int64](lock, 1))) }()
	if err := m.awaitLock(ctx, old.Name, lock); err != nil {
		return err
	}

	const pointer = catalog.MetadataLocationParameter
	current, err := m.Tables(ctx, []string{old.Name})
	if err != nil {
		return err
	}
	if len(current) != 1 || current[0].Parameters[pointer] != old.Parameters[pointer] {
		return errors.New("another writer has just changed it")
	}
	return m.alterTable(ctx, next, map[string]string{"expected_parameter_key": pointer, "expected_parameter_value": old.Parameters[pointer]})
}

func (m *Metastore) awaitLock(ctx context.Context, table string, lock message) error {
	const acquired = 1
	id := field[int64](lock, 1)
	deadline := time.Now().Add(lockWait)
	for field[int32](lock, 2) != acquired {
		if time.Now().After(deadline) {
			return errors.New("another writer keeps it locked (see SHOW LOCKS)")
		}
		if err := m.releaseAbandonedLocks(ctx, table, id); err != nil {
			return err
		}
		time.Sleep(lockInterval)
		result, err := m.call(ctx, "check_lock", message{1: message{1: id}})
		if err != nil {
			return err
		}
		lock = field[message](result, 0)
	}
	return nil
}

// releaseAbandonedLocks releases those that a killed run of this warehouse left. Many metastores never would.
func (m *Metastore) releaseAbandonedLocks(ctx context.Context, table string, ours int64) error {
	result, err := m.call(ctx, "show_locks", message{1: message{1: m.database, 2: table}})
	if err != nil {
		return err
	}
	for _, lock := range field[[]message](field[message](result, 0), 1) {
		id, agent := field[int64](lock, 1), field[string](lock, 13)
		if agent == m.agent && id < ours {
			if err := m.unlock(ctx, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// unlock also works for a run that is being stopped, since the lock would hold up other writers.
func (m *Metastore) unlock(ctx context.Context, id int64) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), connectTimeout)
	defer cancel()
	_, err := m.call(ctx, "unlock", message{1: message{1: id}})
	return err
}
