; A fault that shows only once the unit is put together.
@first = alias i8, ptr @second
@second = alias i8, ptr @first
