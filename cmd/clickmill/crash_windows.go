package main

// guardAgainstCrashes does nothing on Windows, which has no signal for a crash to end with.
func guardAgainstCrashes() {}
