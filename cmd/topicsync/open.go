package main

import (
	"fmt"
	"strings"

	"topicsync/cmd/topicsync/internal/config"
	"topicsync/cmd/topicsync/internal/controller"
	"topicsync/cmd/topicsync/internal/failure"
)

// open reads the configuration and builds its controller, which the caller closes.
func (a *app) open() (*config.Config, *controller.Controller, error) {
	cfg, err := a.loadConfig()
	if err != nil {
		return nil, nil, err
	}
	c, err := controller.Open(cfg, &a.secrets, a.log)
	return cfg, c, err
}

func (a *app) loadConfig() (*config.Config, error) {
	file, err := config.Find(a.configFile)
	if err != nil {
		return nil, err
	}
	cfg, problems := config.Load(file, &a.secrets)
	if cfg == nil {
		return nil, failure.Problems(problems)
	}
	a.warnings = problems
	return cfg, checkCluster(cfg, "--cluster", a.cluster)
}

func checkCluster(cfg *config.Config, flag, name string) error {
	if name == "" || cfg.Clusters[name] != nil {
		return nil
	}
	return fmt.Errorf("%s %s names no cluster in %s. Use one of: %s", flag, name, cfg.File, strings.Join(cfg.ClusterNames(), ", "))
}

// chosenClusters returns the one that --cluster names, or else all.
func (a *app) chosenClusters(cfg *config.Config) []string {
	if a.cluster != "" {
		return []string{a.cluster}
	}
	return cfg.ClusterNames()
}

func (a *app) chosenPaths(cfg *config.Config) []string {
	var paths []string
	for _, name := range a.chosenClusters(cfg) {
		paths = append(paths, cfg.Clusters[name].Path)
	}
	return paths
}
