TYPES=(".po",)
