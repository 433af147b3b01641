package kubernetes

import (
	"log/slog"

	"github.com/go-logr/logr/funcr"
	"k8s.io/klog/v2"
)

// RouteLibraryLogs sends to logger the few lines that client-go writes outside
// any request. It affects the whole process: call it once, before [New].
func RouteLibraryLogs(logger *slog.Logger) { klog.SetLogger(libraryLogger(logger)) }

// libraryLogger makes client-go's lines debug lines, since the source reports
// each failure once itself. Its verbose levels, which print bodies, stay off.
func libraryLogger(logger *slog.Logger) klog.Logger {
	return funcr.New(func(_, line string) { logger.Debug("client-go", "line", line) }, funcr.Options{})
}
