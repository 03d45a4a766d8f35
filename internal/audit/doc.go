// Package audit measures the disk that a cluster's workspaces use, and judges it. Data flows
// one way through its packages, as the plain types of package model:
//
//	collect    a cluster                 ->  a snapshot
//	history    Prometheus, a snapshot    ->  a snapshot with past peaks
//	preview    a workspace, a policy     ->  what it has and would get
//	capacity   a snapshot, previews      ->  each node's forecast, and whether the fleet fits
//	stuck      a workspace               ->  why it is down, and the commands that mend it
//	check      those                     ->  a report
//	suggest    a snapshot, a policy      ->  a policy's text
//	output     a report                  ->  text, JSON or a script
//
// The tests here run all the stages against a stand-in API server. Those of a stage use plain snapshots.
package audit
