//go:build linux

// Command workload is what the tests' containers run in place of other projects'
// images. It takes disk as an install does, and then prints "done".
//
//	workload [-stay] [-pace DURATION] [-write PATH=TEXT]... [-grow DIRECTORY=MEBIBYTES] [DIRECTORY=MEBIBYTES]...
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func main() {
	stay := flag.Bool("stay", false, "keep running until SIGTERM")
	pace := flag.Duration("pace", 0, "wait this long after each mebibyte")
	grow := flag.String("grow", "", "take this much more after the install")
	flag.Func("write", "write a file with mode 0644, in a directory with mode 0755", write)
	flag.Parse()

	// The Pulumi operator's agent also exits 0 on SIGTERM, which hides an eviction from the pod's status.
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	context.AfterFunc(ctx, func() { os.Exit(0) })

	for _, arg := range flag.Args() {
		if err := fill(arg, *pace); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("done")
	if *grow != "" {
		if err := fill(*grow, *pace); err != nil {
			log.Fatal(err)
		}
	}
	if *stay {
		select {}
	}
}

func write(arg string) error {
	path, text, _ := strings.Cut(arg, "=")
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

// fill makes one file for each mebibyte.
func fill(arg string, pace time.Duration) error {
	dir, size, _ := strings.Cut(arg, "=")
	files, err := strconv.Atoi(size)
	if err != nil {
		return err
	}
	for i := range files {
		if err := allocate(filepath.Join(dir, fmt.Sprint("package-", i))); err != nil {
			return err
		}
		time.Sleep(pace)
	}
	return nil
}

// allocate takes a file's blocks without writing them. They count just the same, and cost the tests no time.
func allocate(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return os.NewSyscallError("fallocate", syscall.Fallocate(int(file.Fd()), 0, 0, 1<<20))
}
