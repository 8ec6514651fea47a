"""The project's speed figures. Run them all with: python -m benchmarks"""
