package settings

import "testing"

func TestSettingsThatMeanTheSameAreEqual(t *testing.T) {
	typed, want := Default(), Default()
	typed.Format = "TEXT"
	typed.Compression = ""
	typed.UID = []string{" User", "ADDR"}
	typed.PageMethods = []string{"get", "GET"}
	typed.PageStatuses = []int{304, 200}
	if err := typed.Normalize(); err != nil {
		t.Fatal(err)
	}
	if changes := typed.ChangesFrom(&want); len(changes) > 0 {
		t.Errorf("these differ: %v", changes)
	}
}
