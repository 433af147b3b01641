package convention

import (
	"slices"
	"strings"
	"unicode"
)

// A vocabulary is words in lower case, each between spaces.
type vocabulary string

func (v vocabulary) has(word string) bool {
	return word != "" && strings.Contains(string(v), " "+word+" ")
}

const (
	// good words say that a thing works, or has done its work.
	good vocabulary = " ready available healthy synced synchronized reconciled succeeded successful success programmed accepted" +
		" established installed valid validated resolved bound deployed applied provisioned admitted attached connected online" +
		" up ok green running active complete completed finished done created initialized configured registered reachable compliant "
	// optional words are good, but are false at times in a thing that works.
	optional vocabulary = " running active complete completed finished done "
	// errs name an error, and bad words any way of not working.
	errs vocabulary = " error errors errored err erred erroneous failed failure failures fail fails failing "
	bad  vocabulary = errs + " faulted faulty fatal degraded unhealthy" +
		" invalid denied rejected refused forbidden unauthorized conflicted unavailable unreachable unrecoverable unschedulable" +
		" unable cannot broken stalled stuck aborted terminal missing lost crash crashed backoff exceeded timeout timedout expired" +
		" unsupported incompatible misconfigured misconfiguration corrupted disconnected offline unready exception red critical" +
		" inaccessible insufficient unresolved unsatisfiable problem mismatch incorrect conflict orphan orphaned fallback exhausted recoverable "
	// final words, as a phase, say that the controller has given up.
	final vocabulary = " failed failure fatal aborted rejected denied invalid terminal unrecoverable "
	// paused and meant words say that a thing has been told not to work.
	paused vocabulary = " paused pause suspended suspend hibernated hibernate hibernating hibernation "
	meant  vocabulary = paused + " stopped stop halted shutdown idle idled sleeping asleep cancelled canceled disabled deactivated unmanaged "
	// slow words name work that often takes long.
	slow vocabulary = " creating provisioning restoring upgrading updating modifying migrating building importing cloning" +
		" resizing rebalancing backing uploading downloading copying snapshotting bootstrapping training executing draining "
	// busy words name other work, or a wait.
	busy vocabulary = " pending progressing progress reconciling initializing initialising starting deploying installing waiting" +
		" scaling rolling restarting syncing applying configuring preparing processing scheduling queued issuing retrying" +
		" unknown setting connecting recovering stopping resuming "
	// person words say that someone must act.
	person    vocabulary = " approval approve unapproved manual confirmation inconclusive "
	negations vocabulary = " no not non without never "
)

// phrase is a type, reason or phase as words in lower case.
type phrase []string

// split takes "TLSNotReady", "NOT_READY" and "not ready" alike. It drops a domain before a slash.
func split(text string) (words phrase) {
	const limit = 100
	if domain, name, ok := strings.Cut(text, "/"); ok && strings.Contains(domain, ".") {
		text = name
	}
	letters, start := []rune(text[:min(len(text), limit)]+" "), 0
	for i, r := range letters {
		newWord := i > start && unicode.IsUpper(r) && (unicode.IsLower(letters[i-1]) || unicode.IsLower(letters[i+1]))
		if unicode.IsLetter(r) && !newWord {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(string(letters[start:i])))
		}
		if start = i; !newWord {
			start++
		}
	}
	return words
}

func (p phrase) is(v vocabulary) bool { return len(p) == 1 && v.has(p[0]) }

func (p phrase) endsIn(v vocabulary) bool { return len(p) > 0 && v.has(p[len(p)-1]) }

// only reports whether the phrase has no other words.
func (p phrase) only(v vocabulary) bool {
	return len(p) > 0 && !slices.ContainsFunc(p, func(word string) bool { return !v.has(word) })
}

// says reports whether the phrase has one of the words, with no negation before it.
func (p phrase) says(v vocabulary) bool {
	i := slices.IndexFunc(p, v.has)
	return i >= 0 && !slices.ContainsFunc(p[:i], negations.has)
}

// denies reports whether the phrase has one of the words after a negation, or as in "PartiallyReady".
func (p phrase) denies(v vocabulary) bool {
	i := slices.IndexFunc(p, (negations + " partially ").has)
	return i >= 0 && slices.ContainsFunc(p[i:], v.has)
}

// erring phrases report an error, and are more than a plain "not ready".
func (p phrase) erring() bool {
	return p.says(bad) || p.denies(" found allowed permitted supported matching ")
}
