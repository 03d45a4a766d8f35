package model

import "time"

// Status is what the operators say about a workspace.
type Status struct {
	// StackName is the name of the stack in Pulumi's backend.
	StackName string
	// Failed is nil unless the Stack's last update failed, and Stalled unless the operator has given up its install.
	Failed, Stalled *Failure
	// Current is nil unless the Stack has an Update that has not ended.
	Current *Update
	// ReconcilingSince is zero unless the operator is at work on the Stack, and UnreadySince if the Stack is Ready.
	ReconcilingSince, UnreadySince time.Time
	// Blocked is the reason for which the operator goes no further with the Stack, if it gives one.
	Blocked string
	// StackSizes and WorkspaceSizes are those in the two specs. Each is nil if there is no such object.
	StackSizes, WorkspaceSizes *Sizes
	// Installing says that the operator runs the install, and ReadyAt when that last ended well.
	Installing bool
	ReadyAt    time.Time
	// KilledForMemory is when that last happened to one of its containers or pods.
	KilledForMemory time.Time
	// FailedForDisk says that a DevWorkspace was failed because no node had disk for its pod.
	FailedForDisk bool
}

// Symptom is what the message of a failure shows.
type Symptom uint8

// The symptoms.
const (
	Unrecognised Symptom = iota
	FullDisk
	HalfInstall
	LockHeld
	CutOff
	// NoStack is a failure to reach the stack at all, which often leaves no message.
	NoStack
)

// Failure is a failed update or install.
type Failure struct {
	Time    time.Time
	Symptom Symptom
	// Words are those that showed it. The rest of Pulumi's output may be secret.
	Words string
	// LockHosts has the host that made each lock, if the message names them all. LockTime is that of the newest.
	LockHosts []string
	LockTime  time.Time
}

// UpdateState is how far an Update has come.
type UpdateState uint8

// The states. One that could not be read is taken to be running.
const (
	UpdateRunning UpdateState = iota
	UpdateWaiting
	UpdateMissing
)

// Update is the Update that a Stack waits for.
type Update struct {
	Name  string
	State UpdateState
	// Since is when it began to run, or zero if that is unknown.
	Since time.Time
}
