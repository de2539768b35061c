_target_: my_idea.named_photos
path: ???
