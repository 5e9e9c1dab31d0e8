/** Locks for the processes of one Linux machine, kept in a directory. */
@NullMarked
package com.example.directory;

import org.jspecify.annotations.NullMarked;
