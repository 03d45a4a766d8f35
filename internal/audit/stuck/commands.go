package stuck

import "github.com/workspace-defaults/function-workspace-defaults/internal/audit/model"

// The phases of a script.
const (
	freeStack = iota
	freePod
	changeSpec
	freeUpdate
	update
)

// The steps that several functions share.
const (
	// An update may have begun by the time someone runs the commands.
	stopIfUpdating = `update=$(KUBECTL get "stacks.pulumi.com/$2" -o 'jsonpath={.status.currentUpdate}') && test -z "$update"`
	deletePod      = `KUBECTL delete pod "$2-workspace-0" --ignore-not-found`
	askForUpdate   = `KUBECTL annotate "stacks.pulumi.com/$2" --overwrite pulumi.com/reconciliation-request="$(date +%s)"`

	// inPod starts a command with the variables that the agent gives Pulumi. Their file is
	// dotenv and not shell, so it is read as text: a backend's URL often has an & in it.
	inPod = `KUBECTL exec "$2-workspace-0" -c pulumi -- sh -c '
    if [ -f /share/.env ]; then while read -r line || [ -n "$line" ]; do
      line=${line#export }; value=${line#*=}
      case $value in \"*\" | \'\''*\'\'') value=${value#?}; value=${value%?} ;; *) value=${value%% #*} ;; esac
      case ${line%%=*} in "" | [0-9]* | *[!A-Za-z0-9_]*) ;; *) export "${line%%=*}=$value" ;; esac
    done </share/.env; fi
    exec "$@"' sh `
	cancelInPod = inPod + `pulumi cancel --yes --cwd /share/workspace --stack "$3"`
	warnOfCopy  = `echo "$1/$2: if its next update warns of a pending create, look for a stray copy of that resource at the provider"`
)

var (
	// ReplacePod deletes the pod of a Stack that is idle.
	ReplacePod = &model.Function{Name: "replace_pod", Phase: freePod, Steps: []string{stopIfUpdating, deletePod}}
	// Reclaim makes a Stack free its pod after each update.
	Reclaim = &model.Function{Name: "reclaim", Phase: changeSpec, Steps: []string{
		`KUBECTL patch "stacks.pulumi.com/$2" --type=merge -p '{"spec":{"workspaceReclaimPolicy":"Delete"}}'`,
	}}
	// ForgetEvictions deletes the events that tell of a Stack's evictions.
	ForgetEvictions = &model.Function{Name: "forget_evictions", Steps: []string{
		`KUBECTL delete events --field-selector "reason=Evicted,involvedObject.name=$2-workspace-0"`,
	}}
	// DeleteEvictedPod takes the pod's name as well.
	DeleteEvictedPod = &model.Function{Name: "delete_evicted_pod", Steps: []string{`KUBECTL delete pod "$3"`}}

	retry = &model.Function{Name: "retry", Phase: update, Updates: true, Steps: []string{stopIfUpdating, askForUpdate}}
	// A Workspace that is not ready runs no update, though its Stack may name one that waits.
	unstall = &model.Function{Name: "unstall", Phase: freeUpdate, Independent: true, Steps: []string{
		`ready=$(KUBECTL get "workspaces.auto.pulumi.com/$2" -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}') && test "$ready" != True`,
		deletePod,
	}}
	forgetUpdate = &model.Function{Name: "forget_update", Phase: freeStack, Steps: []string{
		`update=$(KUBECTL get "updates.auto.pulumi.com/$3" --ignore-not-found -o name) && test -z "$update"`,
		`KUBECTL patch "stacks.pulumi.com/$2" --subresource=status --type=json ` +
			`-p '[{"op":"test","path":"/status/currentUpdate/name","value":"'"$3"'"},{"op":"remove","path":"/status/currentUpdate"}]'`,
		askForUpdate,
	}}
	dropUpdate = &model.Function{Name: "drop_update", Phase: freeStack, Steps: []string{
		`running=$(KUBECTL get "updates.auto.pulumi.com/$3" -o 'jsonpath={.status.conditions[?(@.type=="Progressing")].status}') && test "$running" != True`,
		`KUBECTL delete "updates.auto.pulumi.com/$3"`,
	}}
	resync = &model.Function{Name: "resync", Phase: freeStack, Steps: []string{stopIfUpdating, `KUBECTL delete "workspaces.auto.pulumi.com/$2"`, askForUpdate}}

	// unlock also takes the stack's name, the time of the failure that showed the lock, and the last second
	// in which that is fresh. Cancelling removes every lock, so it stops unless that failure is still the last.
	unlock = &model.Function{Name: "unlock", Phase: freeUpdate, Updates: true, Steps: []string{
		`test "$(date +%s)" -le "$5"`,
		`seen=$(KUBECTL get "stacks.pulumi.com/$2" -o 'jsonpath={.status.lastUpdate.lastResyncTime}{.status.currentUpdate}') && test "$seen" = "$4"`,
		cancelInPod, askForUpdate, warnOfCopy,
	}}
	showHolder   = &model.Function{Name: "show_holder", Steps: []string{inPod + `pulumi stack --cwd /share/workspace --stack "$3"`}}
	cancelUpdate = &model.Function{Name: "cancel_update", Phase: update, Risky: true, Steps: []string{stopIfUpdating, cancelInPod, askForUpdate, warnOfCopy}}
)
