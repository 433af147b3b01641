package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

type buildInfo struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

// release is set by scripts/dist and the Dockerfile.
var release string //nolint:gochecknoglobals // the linker can set nothing else

// version is the release, or else what the Go toolchain stamped on the binary.
func version() buildInfo {
	info := buildInfo{Version: "devel", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return info
	}
	if v := cmp.Or(release, build.Main.Version); v != "" && v != "(devel)" {
		info.Version = v
	}
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			info.Commit = setting.Value
		}
	}
	return info
}

func versionCommand(c *common) *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print build information",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			info := version()
			return printLine(cmd, c, info, fmt.Sprintf("watcherd %s %s %s", info.Version, info.Go, info.Platform))
		},
	}
}
