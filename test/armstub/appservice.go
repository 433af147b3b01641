package armstub

import (
	"encoding/json"
	"net/http"
	"strings"
)

// statusPath ends a listing that App Service leaves empty, though each of its entries has a GET.
const statusPath = "/deploymentstatus"

// statusOf is 202 for the status of a deployment that has not ended.
func statusOf(path string, body json.RawMessage) int {
	var deployment struct{ Properties struct{ Status string } }
	if !strings.Contains(path, statusPath+"/") || json.Unmarshal(body, &deployment) != nil {
		return http.StatusOK
	}
	switch deployment.Properties.Status {
	case "RuntimeSuccessful", "RuntimeFailed", "BuildFailed", "BuildAborted", "TimedOut":
		return http.StatusOK
	}
	return http.StatusAccepted
}
