package translate

const (
	resourceGroupType = "Microsoft.Resources/resourceGroups"
	// The activity log has another name for the type.
	resourceGroupOperations = "microsoft.resources/subscriptions/resourcegroups"
)

func resourceGroupKind() *Kind {
	return &Kind{
		Type:       resourceGroupType,
		APIVersion: "2021-04-01",
		empty:      func() properties { return &resourceGroup{} },
	}
}

// resourceGroup is not judged. What is in it inherits its deletion and its tags.
type resourceGroup struct{ provisioned }

func (*resourceGroup) topics(id ID) []string { return []string{id.Key()} }
