package process

import "golang.org/x/sys/unix"

// TryLandlock asks the kernel for its Landlock version, which fails where a child could not be confined with it.
func TryLandlock() error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); errno != 0 {
		return errno
	}
	return nil
}
