/* One work-item prints, so the order is fixed. */
KERNEL(formats) {
    BEGIN;
    PUT(a);
    if (item != 5) return;
    printf("plain, 100%% \"quoted\" \\ and\ta tab\n");
    printf("%d %i %u %x %X %o %c|%5d|%-5d|%05d|%+d|%#x\n", a, b, c, a, b, c, 'z', 42, 42, 42, 42, 42);
    printf("%ld %lu %lx %hd %hhu\n", (long)a * b, (ulong)c, (ulong)a << 20, (short)a, (uchar)b);
    printf("%f %.2f %10.3e %g %G %f\n", 1.5f, -0.125 * item, 12345.678, 1e-5f, 1e20, INFINITY);
    printf("%s and %8s and %.2s\n", "one", "two", "three");
    printf("%v4hld %.1v2hlf %#v3hhx %v2lu %v8hd\n", (int4)(a, b, c, 0), (float2)(0.5f, -2), (uchar3)(1, 128, 255),
           (ulong2)(1, ULONG_MAX), (short8)(-3));
    PUT(printf("no newline, ") >= 0); /* 0 by the specification, but a count on some drivers */
    printf("then one\n");
}
