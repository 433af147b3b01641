package input_test

import (
	"strings"
	"testing"

	"github.com/watcherd/watcherd/internal/input"
)

func TestPromptsAroundTheDataAreLeftBlank(t *testing.T) {
	for _, prompt := range []string{
		"$ ", "$", "% ", "me@host:~/shop$ ", "[root@node-1 ~]# ", "bash-5.2# ", "/ # ", "me@Mac shop % ", "host:shop me$ ", "me [ ~ ]$ ",
		`PS C:\Users\me> `, `C:\Users\me>`, "(venv) (⎈|prod:shop) me@host:~$ ", "➜  shop git:(main) ✗ ", "^Cme@host:~$ ",
		"\x1b[32mme@host\x1b[0m:~$ ", "shop on main via v1.26\n❯ ", "me@host MINGW64 ~/shop (main)\n$ ", "┌──(me㉿kali)-[~]\n└─$ ",
	} {
		blank := strings.Repeat("\n", strings.Count(prompt, "\n"))
		command := strings.TrimSpace(prompt) + " kubectl get pods,services,ingresses,nodes -o json\n"
		for _, data := range []string{clean, "kind: List\n", "Time,Status,Caller,Resource\n1,2,me@example.com,4\n"} {
			got, notes, err := noted(command + data + command + data + prompt)
			if want := blank + "\n" + data + blank + "\n" + data + blank; got != want || len(notes) == 0 || notes[0].Failure || err != nil {
				t.Errorf("%q around %q: %q, %v, %v", prompt, data, got, notes, err)
			}
		}
	}
}

func TestAPromptOnTheLastLineOfJSON(t *testing.T) {
	for _, data := range []string{`{"a":"} $ "}`, "[{\n}]", `{"a":"` + strings.Repeat("x", 100_000) + `"}`} {
		if got, notes, err := noted(data + "me@host:~$ \n"); got != data+"\n" || len(notes) != 1 || err != nil {
			t.Errorf("%.40q: %.40q, %v, %v", data, got, notes, err)
		}
	}
}

func TestDataIsNeverTakenForAPrompt(t *testing.T) {
	for _, text := range []string{
		"a: >\n  b\nc/d: >\n  100% sure\ne: f # $ \ng:\n- >\n  h\n",
		"Caller,Time,Status,Note\nme@example.com,1,2,100% \nme@example.com;1;2;a > b\n",
		"[\n{a: b} # $ \n]\n",
		"{\"a\":\"b}c$ \"}\n",
	} {
		if got, notes, err := noted(text); got != text || notes != nil || err != nil {
			t.Errorf("%q: %q, %v, %v", text, got, notes, err)
		}
	}
	const setting = "store: a\nlisten > b\n"
	if got, err := read(strings.NewReader(setting), input.Options{}); got != setting || err != nil {
		t.Errorf("with nobody to tell: %q, %v", got, err)
	}
}

func TestTheLogsInAClusterDumpAreLeftBlank(t *testing.T) {
	const start, end = "==== START logs for container api of pod shop/api-1 ====\n", "==== END logs for container api of pod shop/api-1 ====\n"
	for _, log := range []string{
		"", "Error: bad config\n{\"level\":\"info\"}\n", "no line end", strings.Repeat("x", 64<<10-10),
		"==== END logs for container other of pod shop/api-1 ====\nmore\n",
	} {
		got, notes, err := noted(clean + start + log + end + clean)
		if want := clean + strings.Repeat("\n", 2+strings.Count(log, "\n")) + clean; got != want || notes != nil || err != nil {
			t.Errorf("%.40q: %.80q, %v, %v", log, got, notes, err)
		}
	}
	if _, notes, _ := noted(clean + start + "cut"); len(notes) != 1 || !notes[0].Failure || notes[0].Line != 4 {
		t.Errorf("a dump that is cut short gives %v", notes)
	}
}
