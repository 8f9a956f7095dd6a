"""What `risk`, `linear` and `features` share: fitting estimators to a model's samples, and scoring them.

It has no `spec`, and so is not itself a kind.
A kind brings a `model.Model`, its axes and the cost of its model's work.
"""
