package node

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/workspace-defaults/function-workspace-defaults/test/tools"
)

// kubeletSysctls are the settings that the kubelet makes for the whole machine.
var kubeletSysctls = map[string]string{
	"/proc/sys/vm/overcommit_memory":      "1",
	"/proc/sys/vm/panic_on_oom":           "0",
	"/proc/sys/kernel/panic":              "10",
	"/proc/sys/kernel/panic_on_oops":      "1",
	"/proc/sys/kernel/keys/root_maxkeys":  "1000000",
	"/proc/sys/kernel/keys/root_maxbytes": "25000000",
}

// furnish makes new namespaces look like a machine of their own.
func furnish(t *testing.T) {
	// Temporary files go with the namespaces too.
	run(t, "mount --no-mtab -t tmpfs tmpfs /run")
	run(t, "mkdir --mode=1777 /run/tmp")
	t.Setenv("TMPDIR", "/run/tmp")

	run(t, "mount -t proc proc /proc")
	for path, value := range kubeletSysctls {
		cover(t, path, value)
	}
	furnishCgroups(t)
	furnishDisk(t)
	furnishNetwork(t)
	// The kubelet's mounts must reach the containers.
	run(t, "mount --make-rshared /")
}

// furnishCgroups leaves only our own part of cgroup v2 in sight.
func furnishCgroups(t *testing.T) {
	run(t, "umount --lazy /sys/fs/cgroup")
	run(t, "mount -t sysfs sysfs /sys")
	run(t, "mount -t cgroup2 cgroup2 /sys/fs/cgroup")
	// A cgroup that has processes cannot give controllers to its children.
	tools.WriteFile(t, "/sys/fs/cgroup/init/cgroup.procs", []byte("1"))
}

// furnishDisk mounts the disk. The kernel frees its loop device with the last mount.
func furnishDisk(t *testing.T) {
	const image = "/run/node/disk.img"
	tools.WriteFile(t, image, nil)
	if err := os.Truncate(image, diskBytes); err != nil {
		t.Fatal(err)
	}
	run(t, "mkfs.ext4 -q -m0 "+image)
	run(t, "mount -o loop "+image+" "+Disk)
	run(t, "mkdir "+Disk+"/log")
	run(t, "mount --bind "+Disk+"/log /var/log")
}

func furnishNetwork(t *testing.T) {
	run(t, "ip link set lo up")
	// Without a hardware address of its own, a bridge takes a pod's, and loses it with that pod.
	run(t, "ip link add "+bridge+" address 02:00:00:00:00:01 type bridge")
	run(t, "ip address add "+Address+"/16 dev "+bridge)
	run(t, "ip link set "+bridge+" up")
	cover(t, hostsFile, localhost)
}

// cover hides a file of the machine behind a plain one.
func cover(t *testing.T, path, content string) {
	plain := "/run/node/covers" + path
	tools.WriteFile(t, plain, []byte(content))
	run(t, "mount --bind "+plain+" "+path)
}

// run runs a command whose words have no spaces.
func run(t *testing.T, command string) {
	t.Helper()
	words := strings.Fields(command)
	tools.Output(t, exec.Command(words[0], words[1:]...))
}
