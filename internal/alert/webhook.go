package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"redoubt/internal/config"
)

const maxAnswerBytes = 4096

// webhookClient follows no redirect, which could lead anywhere, and would turn the POST into a GET.
var webhookClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

type webhook config.Webhook

// send repeats neither the URL nor the answer, which may quote it.
func (w webhook) send(ctx context.Context, m *message) (err error) {
	defer func() {
		if withURL, hasURL := errors.AsType[*url.Error](err); hasURL {
			err = withURL.Err
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(w.body(m)))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	response, err := webhookClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the answer is %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	var answer struct{ ErrCode int } // WeChat Work refuses with 200
	if json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&answer) == nil && answer.ErrCode != 0 {
		return fmt.Errorf("the answer has errcode %d", answer.ErrCode)
	}
	return nil
}

func (w webhook) body(m *message) []byte {
	if w.Template == "" {
		body, _ := json.Marshal(m) // it has nothing that could fail
		return body
	}
	return []byte(strings.NewReplacer(
		"{{group}}", asChatText(m.Group), "{{node}}", asChatText(m.Node), "{{kind}}", m.Kind,
		"{{subject}}", asChatText(m.Subject), "{{text}}", asChatText(m.Text),
	).Replace(w.Template))
}

// asChatText escapes text for the inside of a JSON string. In chats, "<" opens a mention or a link, and they share no escape for it.
func asChatText(text string) string {
	quoted, _ := json.Marshal(strings.ReplaceAll(text, "<", "‹")) // any string can be
	return string(quoted[1 : len(quoted)-1])
}
