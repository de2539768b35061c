_target_: my_idea.log_cosh
_partial_: true
