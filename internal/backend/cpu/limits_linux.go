package cpu

// This file reads the limits that Linux puts on the process's memory.

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func addressesAreLimited() bool {
	return slices.ContainsFunc([]int{unix.RLIMIT_AS, unix.RLIMIT_DATA}, func(resource int) bool {
		var limit unix.Rlimit
		return unix.Getrlimit(resource, &limit) == nil && limit.Cur != unix.RLIM_INFINITY
	})
}

// A hierarchy says where one version of control groups keeps its figures.
type hierarchy struct {
	mount     string
	limitFile string
	usedKeys  []string // the lines of memory.stat that count what cannot be reclaimed, as cached files can
}

var (
	cgroupV1 = hierarchy{"sys/fs/cgroup/memory", "memory.limit_in_bytes", []string{"total_rss", "total_shmem"}}
	cgroupV2 = hierarchy{"sys/fs/cgroup", "memory.max", []string{"anon", "shmem"}}
)

// rootFiles is the file system. Tests replace it.
var rootFiles = os.DirFS("/")

// containerLimits returns those of the process's control group and of the groups above
// it. A group that cannot be read has none: a container often sees its own as the root.
func containerLimits() (limits []limit) {
	memberships, _ := fs.ReadFile(rootFiles, "proc/self/cgroup")
	for line := range strings.Lines(string(memberships)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3) // a number, the controllers, and the group
		if len(fields) < 3 {
			continue
		}
		controllers, group := fields[1], fields[2]
		switch {
		case controllers == "":
			limits = append(limits, cgroupV2.limitsOn(group)...)
		case slices.Contains(strings.Split(controllers, ","), "memory"):
			limits = append(limits, cgroupV1.limitsOn(group)...)
		}
	}
	return limits
}

// noLimit is less than what version 1 writes for none, which depends on the size of a page.
const noLimit = 1 << 62

// limitsOn returns the limits of a group and of each group above it.
func (h hierarchy) limitsOn(group string) (limits []limit) {
	group = path.Join("/", group)
	for {
		text, _ := fs.ReadFile(rootFiles, path.Join(h.mount, group, h.limitFile))
		bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64) // version 2 writes "max" for none
		if err == nil && bytes < noLimit {
			limits = append(limits, limit{name: "the container", bytes: bytes, used: h.usedBy(group)})
		}
		if group == "/" {
			return limits
		}
		group = path.Dir(group)
	}
}

func (h hierarchy) usedBy(group string) (used int64) {
	text, _ := fs.ReadFile(rootFiles, path.Join(h.mount, group, "memory.stat"))
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if bytes, err := strconv.ParseInt(value, 10, 64); err == nil && slices.Contains(h.usedKeys, key) {
			used += bytes
		}
	}
	return used
}
