package hosts

import "context"

type clusterKey struct{}

// InCluster marks the context of a program that has been given its place in a cluster.
func InCluster(ctx context.Context) context.Context {
	return context.WithValue(ctx, clusterKey{}, true)
}

// IsInCluster reports whether ctx comes from [InCluster].
func IsInCluster(ctx context.Context) bool { return ctx.Value(clusterKey{}) != nil }
