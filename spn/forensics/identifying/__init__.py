"""Which camera took a photo or clip?"""
