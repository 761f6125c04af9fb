package migrate

import (
	"maps"
	"slices"

	"github.com/bqschema/terraform-provider-bqschema/internal/evolve"
	"github.com/bqschema/terraform-provider-bqschema/internal/table"
)

// Ownership is what the configuration of an apply stated. It is stored in private state,
// and distinguishes a setting that was removed from one that was never configured.
type Ownership struct {
	evolve.Managed
	// OwnLabels are the keys of Labels that the resource sets itself, as opposed to the provider's default labels.
	OwnLabels []string `json:"own_labels,omitempty"`
}

// Claim adds defaultLabels to desired, and makes it manage its labels and tags, the configured
// settings, and what prior managed. It returns the Ownership to store after the apply.
func Claim(desired *evolve.Desired, configured []table.Setting, defaultLabels map[string]string, prior Ownership) Ownership {
	ownLabels := desired.Labels
	desired.Labels = map[string]string{}
	maps.Copy(desired.Labels, defaultLabels)
	maps.Copy(desired.Labels, ownLabels)
	managed := evolve.Managed{Settings: configured, Labels: listKeys(desired.Labels), ResourceTags: listKeys(desired.ResourceTags)}
	desired.Managed = managed.Union(prior.Managed)
	return Ownership{managed, listKeys(ownLabels)}
}

func listKeys(entries map[string]string) []string { return slices.Sorted(maps.Keys(entries)) }

// Release returns o without the given labels and tags, so that an apply does not remove them.
func (o Ownership) Release(labels, tags map[string]string) Ownership {
	removeKeys := func(keys []string, entries map[string]string) []string {
		return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return containsKey(entries, key) })
	}
	o.Labels, o.ResourceTags = removeKeys(o.Labels, labels), removeKeys(o.ResourceTags, tags)
	return o
}

// ChangesOwnLabels reports whether the configured labels change the live ones. It ignores the provider's
// default labels: they may be unknown at plan, and the plan that is repeated during apply must give the same result.
func (o Ownership) ChangesOwnLabels(configured, live map[string]string) bool {
	for key, value := range configured {
		if liveValue, exists := live[key]; !exists || liveValue != value {
			return true
		}
	}
	return slices.ContainsFunc(o.OwnLabels, func(key string) bool { return containsKey(live, key) && !containsKey(configured, key) })
}

// KeepsImportedLabels reports whether recorded has imported labels in addition to configuredKeys, and no key is added or removed.
func (o Ownership) KeepsImportedLabels(configuredKeys []string, recorded map[string]string) bool {
	return len(recorded) > len(configuredKeys) &&
		!slices.ContainsFunc(configuredKeys, func(key string) bool { return !containsKey(recorded, key) }) &&
		!slices.ContainsFunc(o.OwnLabels, func(key string) bool { return !slices.Contains(configuredKeys, key) })
}

// RemoveImportedLabels deletes from recorded the labels that only an import put there, if labels are configured.
func (o Ownership) RemoveImportedLabels(recorded map[string]string) {
	if slices.Contains(o.Settings, table.Labels) {
		maps.DeleteFunc(recorded, func(key, _ string) bool { return !slices.Contains(o.Labels, key) })
	}
}

func containsKey(entries map[string]string, key string) bool {
	_, exists := entries[key]
	return exists
}
