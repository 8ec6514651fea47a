"""The cheap-talk game of "Learning with Conflicts of Interest", after Crawford and Sobel.

A user whose data would train the model w wants w + b deployed; the learner wants w. Both lose the
squared distance.
"""
