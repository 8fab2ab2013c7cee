"""What irwatch is measured against. These modules run in an environment of their own, without irwatch."""
