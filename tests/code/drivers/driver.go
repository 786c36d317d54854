package main

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"os"
)

var lines = bufio.NewScanner(os.Stdin)

func next_text() string {
	lines.Scan()
	bytes, _ := hex.DecodeString(lines.Text())
	return string(bytes)
}

func next_number() float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64([]byte(next_text())))
}

func next_boolean() *bool {
	number := next_number()
	if math.IsNaN(number) {
		return nil
	}
	flag := number == 1
	return &flag
}

func show(answer ...interface{}) {
	if len(answer) == 2 && answer[1] == false {
		fmt.Print("none ")
	} else if text, isText := answer[0].(string); isText {
		fmt.Printf("t%x ", text)
	} else {
		fmt.Print(answer[0], " ")
	}
}
