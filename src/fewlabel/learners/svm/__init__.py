"""RBF support vector machines: many small problems on one kernel, with held-out margins."""
