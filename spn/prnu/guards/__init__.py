"""Measurements that tell a sensor's pattern from other causes of agreement."""
