/* The library has functions of these names inside. They must neither clash with a program's nor give way to them. */
int cache_open, error_set, lang_compile, text_add;
