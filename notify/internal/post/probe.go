package post

import (
	"context"
	"errors"
	"net/http"
	"net/url"
)

// Reach returns the status that the URL gives to OPTIONS, which no receiver takes for a delivery.
func (c *Client) Reach(ctx context.Context) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodOptions, c.url, nil)
	if err != nil {
		return 0, errors.New("the URL is not valid")
	}
	request.Header.Set("User-Agent", "watcherd")
	response, err := c.http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return 0, failed.Err
	} else if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	return response.StatusCode, nil
}
