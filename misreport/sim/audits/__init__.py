"""The two questions of an audit: whether a lie pays under a mechanism, or against a learner."""
